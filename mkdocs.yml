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
  - Guides:
      - Overview: guides.md
      - gallery.md
      - Bring your data: [tables.md, shapes.md, cytometry.md, scale.md]
      - Predict: [report.md, validation.md, questions.md, events.md, forecasts.md]
      - Explore: [clustering.md, maps.md]
      - Pass a model on: [paper.md, exports.md, monitoring.md, privacy.md]
      - Come from elsewhere: [r.md, migrating.md]
  - Methods:
      - Overview: methods.md
      - default-models.md
      - classifiers.md
      - distances.md
      - kernels.md
      - dynamics.md
  - Reference:
      - Overview: reference.md
      - commands.md
      - api.md
      - model-files.md
      - limits.md
      - performance.md
      - glossary.md
      - bibliography.md
      - For developers: [architecture.md, contributing.md]
