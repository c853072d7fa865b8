site_name: protolearn
theme: readthedocs
hooks: [docs/tools/reference.py]
exclude_docs: tools/
nav:
  - Tutorial: index.md
  - gallery.md
  - choosing.md
  - tables.md
  - Predicting: [default-models.md, validation.md, questions.md, events.md, shapes.md, forecasts.md]
  - Methods: [classifiers.md, distances.md, clustering.md, maps.md, kernels.md, dynamics.md]
  - scale.md
  - Reference: [commands.md, api.md, model-files.md, limits.md, glossary.md, bibliography.md]
  - performance.md
  - migrating.md
  - Developers: [architecture.md, contributing.md]
