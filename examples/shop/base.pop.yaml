# The main branch: an import loop, an upward import, and a module that no team owns.
population:
  model: model.orm.yaml
  source: fixture
  covers: [imports, in_layer, owns]

facts:
  imports:
    - { importer: shop.web, imported: shop.orders }
    - { importer: shop.orders, imported: shop.billing }
    - { importer: shop.billing, imported: shop.orders }
    - { importer: shop.orders, imported: shop.stock }
    - { importer: shop.search, imported: shop.stock }
    - { importer: shop.stock, imported: shop.db }
    - { importer: shop.search, imported: shop.web }
  in_layer:
    - { module: shop.web, layer: 3 }
    - { module: shop.orders, layer: 2 }
    - { module: shop.billing, layer: 2 }
    - { module: shop.stock, layer: 2 }
    - { module: shop.search, layer: 2 }
    - { module: shop.db, layer: 1 }
  owns:
    - { team: storefront, module: shop.web }
    - { team: checkout, module: shop.orders }
    - { team: checkout, module: shop.billing }
    - { team: warehouse, module: shop.stock }
    - { team: storefront, module: shop.search }
