"""What this machine is, what it lacks, and how fast it reads."""
