#numeric
#dose
0 1 2 4
