"""The operating system: processes, folders, files and HTTP."""
