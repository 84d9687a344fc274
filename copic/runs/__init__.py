"""The run folder, the settings in force for it, and what every method does with one."""
