- id: tsunagi
  name: tsunagi check
  description: Check the connectives of Japanese texts.
  entry: tsunagi check
  language: python
  files: (?i)\.(txt|md|markdown|mdx|docx|html?|xhtml|(la)?tex|rst)$
  require_serial: true # each process would load the model for itself
