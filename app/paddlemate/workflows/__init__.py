"""What the wizard and the command line call."""
