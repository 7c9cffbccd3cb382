"""Loading the compiled core, and what every call into it has: threads, progress and warnings."""
