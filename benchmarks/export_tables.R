# Write the data frames of R packages that Rdatasets does not collect, as DIRECTORY/PACKAGE/NAME.csv.
# Install the packages first. Usage: Rscript benchmarks/export_tables.R DIRECTORY
packages <- c(
  "ada", "adehabitatLT", "adespatial", "admiral", "afex", "analogue", "ape", "aqp", "arm",
  "arsenal", "asbio", "bacondecomp", "bamlss", "BART", "bayesm", "bdrc", "bestglm", "biomod2",
  "bipartite", "BMS", "bnlearn", "bootstrap", "brms", "calibrate", "candisc", "caper", "caret",
  "catdata", "CDM", "circular", "compositions", "copula", "CVXR", "DALEX", "datawizard", "deming",
  "depmixS4", "DescTools", "DHARMa", "did", "directlabels", "DirichletReg", "dismo", "diveMove",
  "dlnm", "DoseFinding", "DRDID", "ecodist", "ecospat", "effectsize", "EnvStats", "Epi", "epiR",
  "estimatr", "etm", "eva", "evd", "expss", "extRemes", "factoextra", "fairmodels", "fBasics",
  "fda", "fect", "fitdistrplus", "fivethirtyeight", "fixest", "flexclust", "flexmix", "flexsurv",
  "fpc", "gam", "gap.datasets", "ggdist", "ggeffects", "ggm", "ggpubr", "ggridges", "ggstatsplot",
  "glmmTMB", "gmm", "gnm", "gplots", "grf", "growthcleanr", "gstat", "GUniFrac", "HardyWeinberg",
  "hdrcde", "hexbin", "hydroTSM", "iC10TrainingData", "imbalance", "iNEXT", "insight", "ipred",
  "irr", "ISLR2", "isotone", "ivreg", "JADE", "jmv", "jomo", "jtools", "kernlab", "kknn", "klaR",
  "kml", "ks", "labdsv", "laeken", "LaplacesDemon", "latticeExtra", "lava", "lavaan", "liver",
  "lmerTest", "lmodel2", "lmomco", "longitudinalData", "Luminescence", "mapplots", "markovchain",
  "Matching", "MBESS", "MCMCglmm", "MCMCpack", "meta", "metadat", "metR", "mets", "mhsmm", "mice",
  "miceadds", "mirt", "mitml", "mlogit", "mmrm", "multitaper", "MuMIn", "NADA", "naniar",
  "nlmixr2data", "oce", "olsrr", "OpenMx", "optmatch", "pan", "parameters", "party", "partykit",
  "pcse", "pec", "penalized", "phytools", "plotrix", "PMCMRplus", "prabclus", "pracma", "pre",
  "PresenceAbsence", "prim", "pROC", "Publish", "qgam", "qpcR", "questionr", "r2dii.data",
  "randomForest", "randomForestSRC", "rcarbon", "rcompanion", "riskRegression", "robust",
  "robustHD", "ROCit", "rpact", "rpf", "rstanarm", "rstpm2", "sads", "sampling", "scorecard",
  "sdcMicro", "segmented", "semTools", "SimDesign", "sirt", "sjmisc", "SNPassoc", "soilDB", "sp",
  "spacetime", "SpatialExtremes", "spBayes", "spdep", "spikeslab", "splancs", "statsExpressions",
  "stratifyR", "strucchange", "summarytools", "surveillance", "survey", "survminer", "survMisc",
  "TAM", "TeachingDemos", "TH.data", "tigger", "timereg", "TraMineR", "tsDyn", "tsibbledata",
  "twang", "ufs", "unmarked", "urca", "userfriendlyscience", "vegclust", "VIM", "vpc", "WRS2",
  "xgxr", "yaImpute", "zCompositions"
)
for (package in packages) {
  directory <- file.path(commandArgs(TRUE)[1], package)
  dir.create(directory, showWarnings = FALSE, recursive = TRUE)
  for (item in data(package = package)$results[, "Item"]) try(silent = TRUE, {
    # An item is "NAME", or "NAME (FILE)".
    name <- sub(" .*", "", item)
    data(list = gsub(".*\\(|\\)", "", item), package = package)
    table <- get(name)
    if (is.data.frame(table)) {
      columns <- Filter(function(column) is.numeric(column) && is.null(dim(column)), unclass(table))
      if (length(columns) > 1 && nrow(table) >= 20) {
        write.csv(data.frame(columns), file.path(directory, paste0(name, ".csv")), row.names = FALSE)
      }
    }
  })
}
