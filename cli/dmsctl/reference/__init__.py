"""What is generated from the model: the tables of docs/settings.md, and the JSON Schema for editors."""
