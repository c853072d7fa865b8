site_name: protolearn
theme: readthedocs
hooks: [docs/tools/reference.py]
exclude_docs: tools/
not_in_nav: api/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warnings: false}
            filters: ["!^_"]
            inherited_members: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - Tutorial: index.md
  - report.md
  - gallery.md
  - choosing.md
  - tables.md
  - cytometry.md
  - Predicting: [default-models.md, validation.md, questions.md, events.md, shapes.md, forecasts.md]
  - Passing a model on: [paper.md, exports.md, monitoring.md, privacy.md]
  - Methods: [classifiers.md, distances.md, clustering.md, maps.md, kernels.md, dynamics.md]
  - scale.md
  - r.md
  - Reference: [commands.md, api.md, model-files.md, limits.md, glossary.md, bibliography.md]
  - performance.md
  - migrating.md
  - Developers: [architecture.md, contributing.md]
