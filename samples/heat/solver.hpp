#pragma once

// Lets a hot square plate cool, and returns the temperature at its centre, which starts at 1.
float cool_plate(int size, int steps, float rate);
