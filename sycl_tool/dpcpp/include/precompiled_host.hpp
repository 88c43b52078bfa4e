// Depfiles of the first release name this file, and make stops at a file that is gone.
