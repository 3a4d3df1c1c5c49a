"""Effects on actuators and bodies."""
