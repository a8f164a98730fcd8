site_name: meeplezoo
site_description: Modern board games as reinforcement-learning environments
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /repository/
exclude_docs: |
  /*.py
  __pycache__/
  runs/
hooks: [docs/hooks.py]
watch: [meeplezoo, README.md]

nav:
  - Home: index.md
  - tutorial.md
  - Games:
      - environments.md
      - basilica.md
      - istanbul.md
      - playing.md
      - adding-a-game.md
  - Learning:
      - training.md
      - extending.md
      - rules-alone.md
      - libraries.md
  - Measuring:
      - evaluating.md
      - agents.md
      - experiments.md
  - Figures:
      - strength.md
      - speed.md
      - methods.md
  - Reference:
      - reference/games.md
      - reference/agents.md
      - reference/evaluate.md
      - reference/models.md
      - reference/train.md
      - reference/settings.md
      - reference/authoring.md
      - files.md
  - architecture.md
  - Changelog: repository/CHANGELOG.md

theme:
  name: material
  font: false
  icon: { logo: material/dice-5 }
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
extra_css: [site.css]
markdown_extensions:
  - md_in_html
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: sphinx
            docstring_section_style: list
            extensions: [griffe_sphinx]
            filters: ["!^_"]
            inherited_members: false
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
