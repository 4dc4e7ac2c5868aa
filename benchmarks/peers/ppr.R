# R's projection pursuit regression; external.py describes the files.
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
doubles <- function(name) readBin(path(name), "double", file.size(path(name)) / 8)
X <- matrix(doubles("X.bin"), nrow = as.integer(arguments[2]), byrow = TRUE)
y <- doubles("y.bin")
k <- as.integer(arguments[3])
seconds <- system.time(fit <- ppr(X, y, nterms = k, max.terms = k + 2))[["elapsed"]]
writeBin(c(seconds, fit$alpha), path("out.bin"))
