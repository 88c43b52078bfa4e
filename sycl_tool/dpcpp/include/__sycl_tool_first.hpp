// Depfiles of earlier releases name this file, and make stops at a file that is gone.
