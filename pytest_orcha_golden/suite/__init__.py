"""What a user keeps in a repository: the manifest, master data, schemas and golden files."""
