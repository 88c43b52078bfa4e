"""Links objects and archives, with all the device code that they need."""
