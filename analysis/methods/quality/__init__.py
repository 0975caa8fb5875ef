"""Quality control of genotypes: statistics, linkage disequilibrium, filters, and checks of identity and pedigree."""
