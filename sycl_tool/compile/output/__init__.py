"""Makes the object and the depfile from what the passes have agreed on."""
