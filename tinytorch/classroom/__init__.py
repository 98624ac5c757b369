"""The commands for taking or running a class. They work on notebooks as files."""
