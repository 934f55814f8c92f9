# Repeats the tests of report.html from cells.csv and contrasts.csv, and writes r-results.csv, whose
# names are those of statistics.json. In this folder, run: Rscript analysis.R
# It needs the afex package: install.packages("afex")
suppressPackageStartupMessages(library(afex))
options(contrasts = c("contr.sum", "contr.poly"), digits = 8)

# The factors, and the outcomes that are right or wrong.
# {factors}

read <- function(file) {
  # Not fileEncoding, which drops the rest of the file at a letter that R's locale lacks.
  lines <- sub("^\ufeff", "", readLines(file, encoding = "UTF-8"))
  data <- read.csv(text = lines, colClasses = "character", na.strings = "", header = FALSE)
  headings <- unlist(data[1, ])
  data <- setNames(data[-1, , drop = FALSE], ifelse(headings %in% names(alias), alias[headings], headings))
  for (name in intersect(c("score", "answers", "weight"), names(data))) data[[name]] <- as.numeric(data[[name]])
  data$outcome <- sub("^'([=+@-])", "\\1", data$outcome)  # written so for spreadsheets
  data
}
# A formula needs plain names, so the factors are f1, f2 and so on until the results are printed.
factors <- setNames(c(between, within, character()), sprintf("f%d", seq_along(c(between, within))))
alias <- setNames(names(factors), sprintf("factor_%s", factors))
own_name <- function(effect) paste(factors[strsplit(effect, ":")[[1]]], collapse = ":")
aliases <- function(names, data) Filter(function(f) !all(is.na(data[[f]])), names(factors)[factors %in% names])
key <- function(data, columns) do.call(paste, c(list(rep("", nrow(data))), unname(data[columns]), sep = "\r"))
distinct <- function(values, by) as.numeric(ave(values, by, FUN = function(v) length(unique(v))))
results <- NULL
keep <- function(values, ...) results <<- c(results, setNames(values, paste("outcomes", ..., names(values), sep = "/")))

# Type III, with Mauchly's test and the Greenhouse-Geisser correction.
anova_of <- function(data, label) {
  varied <- Filter(function(f) length(unique(data[[f]])) > 1, aliases(factors, data))
  repeated <- Filter(function(f) any(distinct(data[[f]], data$participant) > 1), varied)
  grouping <- setdiff(varied, repeated)
  sizes <- table(key(data[!duplicated(data$participant), ], grouping))
  cells <- function(names) prod(sapply(data[names], function(levels) length(unique(levels))), 1)
  if (!length(varied)) return(cat("No ANOVA: there is only one mean.\n"))
  if (length(repeated) && any(table(data$participant) < cells(repeated)))
    return(cat("No ANOVA: not every combination of levels was tested.\n"))
  if (length(grouping) && length(sizes) < cells(grouping)) return(cat("No ANOVA: nobody is in one of the groups.\n"))
  if (all(sizes == 1)) return(cat("No ANOVA: no group has a second participant.\n"))
  for (f in varied) data[[f]] <- factor(match(data[[f]], unique(data[[f]])))
  data$participant <- match(data$participant, unique(data$participant))
  fit <- tryCatch(suppressMessages(aov_ez("participant", "score", data, type = 3, include_aov = FALSE,
                    between = if (length(grouping)) grouping, within = if (length(repeated)) repeated)),
                  error = function(error) cat("No ANOVA:", conditionMessage(error), "\n"))
  if (is.null(fit)) return(invisible())
  plain <- suppressWarnings(anova(fit, correction = "none", es = "pes"))
  corrected <- suppressWarnings(anova(fit, correction = "GG", es = "pes"))
  for (effect in rownames(plain)) {
    values <- c(F = plain[effect, "F"], df1 = plain[effect, "num Df"], df2 = plain[effect, "den Df"],
                p = plain[effect, "Pr(>F)"], partial_eta_sq = plain[effect, "pes"])
    if (corrected[effect, "num Df"] != values["df1"]) values["p_gg"] <- corrected[effect, "Pr(>F)"]
    if (!is.null(label)) keep(values, label, "anova", own_name(effect))
  }
  rownames(corrected) <- sapply(rownames(corrected), own_name)
  print(corrected)
}

# Each row of `data` has a `share` of its stratum's mean. The variance is estimated in each pool
# apart, as in Welch's t test. `value` is what each row adds to its participant's own contrast.
welch <- function(data, value) {
  people <- aggregate(list(value = value), data[c("participant", "stratum", "pool")], sum)
  parts <- sapply(split(people, people$pool), function(own) {
    sizes <- table(own$stratum)
    df <- sum(sizes - 1)
    c(sum((own$value - ave(own$value, own$stratum))^2) / df * sum(1 / sizes), df)
  })
  c(SE = sqrt(sum(parts[1, ])), df = sum(parts[1, ])^2 / sum(parts[1, ]^2 / parts[2, ]))
}
t_test <- function(estimate, error, label, name, kind, df_name) {
  if (!is.finite(estimate / error["SE"]) || error["SE"] < 1e-10)
    return(cat(sprintf("%s, %s: no test.\n", name, kind)))
  t <- unname(estimate / error["SE"])
  test <- setNames(c(estimate, error, t, 2 * pt(-abs(t), error["df"])), c("estimate", "SE", df_name, "t", "p"))
  cat(sprintf("%s, %s: estimate %.8f, t(%.6g) = %.8f, p = %.8g\n", name, kind, estimate, error["df"], t, test["p"]))
  keep(test, label, "contrasts", name, kind)
}

# Counterbalancing groups count equally in each mean, and share a variance.
contrast_of <- function(data, weights, label, name) {
  compared <- aliases(setdiff(factors, counterbalancing), data)
  weights$cell <- key(weights, compared)
  data <- merge(transform(data, cell = key(data, compared)), weights[c("cell", "weight", "term")])
  if (!all(weights$cell %in% data$cell)) return(cat(name, ": no test, since a mean has no scores.\n", sep = ""))
  place <- paste(data$cell, data$stratum)
  size <- ave(data$score, place, FUN = length)
  share <- data$weight / distinct(data$stratum, data$cell)
  t_test(sum(share * data$score / size), welch(data, share * data$score), label, name, "scores", "df2")
  if (!label %in% binary) return(invisible())

  # The single answers: log odds, with errors clustered by participant and corrected for leverage.
  leverage <- data$answers / ave(data$answers, place, FUN = sum)
  rate <- ave(leverage * data$score, place, FUN = sum)
  mean <- ave(abs(share) * rate / size, data$term, FUN = sum)
  mean[mean < 1e-12 | mean > 1 - 1e-12] <- NA
  pull <- size * leverage * (data$score - rate) * sqrt((1 - 1 / size) / pmax(1 - leverage, 1e-9))
  estimate <- sum((sign(share) * qlogis(mean))[!duplicated(data$term)])
  t_test(estimate, welch(data, share * pull / (mean * (1 - mean))), label, name, "answers", "df")
}

cells <- read("cells.csv")
planned <- if (file.exists("contrasts.csv")) read("contrasts.csv")
if (any(as.logical(cells$synthetic))) cat("SYNTHETIC DATA: not from people\n")
if (!is.null(cells$pilot)) cat("PILOT DATA: not the study's results\n")
cat(sprintf("%s is %s\n", names(factors), factors), sep = "")

for (outcome in unique(cells$outcome)) {
  data <- cells[cells$outcome == outcome, ]
  cat("\n==", outcome, "==\n")
  # A stratum has the same levels between participants and the same cells. A pool ignores counterbalancing.
  schedule <- ave(key(data, aliases(within, data)), data$participant, FUN = function(own) paste(sort(own), collapse = "\n"))
  condition <- key(data, aliases(setdiff(between, counterbalancing), data))
  data$pool <- paste(condition, schedule)
  data$stratum <- paste(data$pool, key(data, aliases(counterbalancing, data)))
  if (length(unique(schedule)) > 1 && anyDuplicated(data$participant)) {
    for (own in unique(condition)) {
      cat("\nCondition", gsub("\r", " ", own), "\n")
      anova_of(data[condition == own, ], NULL)
    }
  } else anova_of(data, outcome)
  cat("\n")
  for (name in unique(planned$contrast[planned$outcome == outcome]))
    contrast_of(data, planned[planned$contrast == name & planned$outcome == outcome, ], outcome, name)
}
cat("\nThe report withholds a few results that rest on a ceiling or a floor. This script prints all.\n")
write.csv(data.frame(statistic = as.character(names(results)), value = as.numeric(results)), "r-results.csv", row.names = FALSE)
