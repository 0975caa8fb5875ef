# One chain of BGLR's BayesC.
# Usage: Rscript bayesc.R FOLDER LINES MARKERS BURN_IN SWEEPS
# Reads dosages.bin and value.bin from FOLDER; writes gebv.bin and bglr.txt (CPU seconds a sweep, peak MB, version).
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
sizes <- as.integer(arguments[-1])
n_lines <- sizes[1]
n_markers <- sizes[2]
burn_in <- sizes[3]
sweeps <- sizes[4]

dosages <- as.double(readBin("dosages.bin", "integer", n_lines * n_markers, size = 1))
dim(dosages) <- c(n_lines, n_markers)
# BGLR mixes far better on centred markers.
for (marker in seq_len(n_markers)) dosages[, marker] <- dosages[, marker] - mean(dosages[, marker])
value <- readBin("value.bin", "double", n_lines)

# In verbose mode BGLR calls message() with "Iter=" once a sweep. Reading the clock there times the sweeps without set-up.
clock <- numeric()
sampler <- BGLR::BGLR
environment(sampler) <- list2env(
  list(message = function(...) {
    if (any(grepl("Iter=", c(...), fixed = TRUE))) clock <<- c(clock, sum(proc.time()[1:2]))
  }),
  parent = asNamespace("BGLR")
)
set.seed(1)
fit <- sampler(
  value, ETA = list(list(X = dosages, model = "BayesC")), nIter = sweeps, burnIn = burn_in, thin = 1, verbose = TRUE
)
stopifnot(length(clock) == sweeps)

writeBin(as.vector(dosages %*% fit$ETA[[1]]$b), "gebv.bin")
memory <- gc()
seconds <- (clock[sweeps] - clock[burn_in]) / (sweeps - burn_in)
writeLines(c(as.character(c(seconds, sum(memory[, ncol(memory)]))), format(packageVersion("BGLR"))), "bglr.txt")
