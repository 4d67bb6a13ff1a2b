# What an exporter writes when it is pointed at the wrong folder.
population:
  model: model.orm.yaml
  source: fixture
  covers: [imports, in_layer, owns]

facts: {}
