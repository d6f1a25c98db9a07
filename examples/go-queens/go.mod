module queens

go 1.19
