version: 1

object_types:
  - { id: module, name: Module, kind: value, primitive: String }
  - { id: layer, name: Layer, kind: value, primitive: Integer }
  - { id: team, name: Team, kind: value, primitive: String }

fact_types:
  - id: imports
    reading: "{Module} imports {Module}"
    roles:
      - { role_name: importer, object_type: module }
      - { role_name: imported, object_type: module }
    constraints:
      - id: no_import_loops
        type: ring
        variant: acyclic
        remedy: Move what both sides need into a module of its own.
        <<: &agreed
          modality: alethic
          source: user-supplied
          status: confirmed
          provenance: { decided_in: architecture review }

  - id: in_layer
    reading: "{Module} is on level {Layer}"
    roles:
      - { role_name: module, object_type: module }
      - { role_name: layer, object_type: layer }
    constraints:
      - { id: one_layer_each, type: uniqueness, roles: [module], <<: *agreed }
      - { id: every_module_layered, type: mandatory, role: module, <<: *agreed }

  - id: owns
    reading: "{Team} owns {Module}"
    roles:
      - { role_name: team, object_type: team }
      - { role_name: module, object_type: module }
    constraints:
      # Advisory, and without an id.
      - { type: mandatory, role: module, modality: deontic, <<: *agreed }

constraints:
  - id: imports_go_down
    type: guarded
    antecedent:
      - { fact_type: imports, bind: { importer: $a, imported: $b } }
      - { fact_type: in_layer, bind: { module: $a, layer: $from } }
      - { fact_type: in_layer, bind: { module: $b, layer: $to } }
    consequent:
      comparison: { operator: ">=", left: $from, right: $to }
    remedy: Pass in what the lower layer needs.
    <<: *agreed
