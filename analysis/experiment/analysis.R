# Repeats the tests of report.html from the tables beside it, and writes them to r-results.csv.
# In this folder, run: Rscript analysis.R
# It needs the afex package, which brings lme4: install.packages("afex")
suppressPackageStartupMessages(library(afex))
options(contrasts = c("contr.sum", "contr.poly"), digits = 8)

read <- function(file) {
  # Not fileEncoding, which drops the rest of the file at a letter that R's locale lacks.
  lines <- sub("^\ufeff", "", readLines(file, encoding = "UTF-8"))
  data <- read.csv(text = lines, colClasses = "character", na.strings = "")
  for (name in grep("^(moment|weight)$|_recall$", names(data))) data[[name]] <- as.numeric(data[[name]])
  if (is.null(data$condition)) data$condition <- "all"
  data
}
results <- NULL
keep <- function(...) results <<- c(results, unlist(list(...)))
named <- function(values, ...) setNames(values, paste(..., names(values), sep = "/"))

scores <- read("scores.csv")
if (any(as.logical(scores$synthetic))) cat("SYNTHETIC DATA: not from people\n")
if (!is.null(scores$pilot)) cat("PILOT DATA: not the study's results\n")
sole <- if (length(unique(scores$condition)) == 1) scores$condition[1]
first_moment <- ave(scores$moment, scores$participant, FUN = min)
scores$stratum <- paste(scores$condition, scores$group, first_moment)

# Moment is within participants, unless each was tested once.
anova_of <- function(data, measure, between, label) try({
  once <- !anyDuplicated(data$participant)
  if (!once && any(table(data$participant, data$moment) == 0)) stop("the schedules differ")
  varied <- Filter(function(name) length(unique(data[[name]])) > 1, c(between, if (once) "moment"))
  for (name in c(varied, "moment")) data[[name]] <- factor(data[[name]])
  fit <- aov_ez("participant", measure, data, between = if (length(varied)) varied,
                within = if (!once) "moment", type = 3)
  print(summary(fit))  # with Mauchly's test and the Greenhouse-Geisser correction
  table <- anova(fit, correction = "none")
  for (effect in rownames(table))
    keep(named(c(F = table[effect, "F"], p = table[effect, "Pr(>F)"]), label, "anova", effect))
})

# A weighted sum of means, in which the strata of a condition count equally. Each participant gives
# a change or a single score, and each of the two kinds has its own error term.
contrast_of <- function(data, measure, weights) {
  data <- merge(data, weights)
  stopifnot(nrow(unique(data[c("condition", "moment")])) == nrow(weights))
  strata <- ave(data$stratum, data$condition, data$moment, FUN = function(s) length(unique(s)))
  data$share <- abs(data$weight) / as.numeric(strata)
  data$value <- sign(data$weight) * data[[measure]]
  data$kind <- 1
  people <- aggregate(cbind(value, kind) ~ participant + stratum + share, data, sum)
  parts <- sapply(split(people, people$kind), function(own) {
    member <- outer(own$stratum, unique(own$stratum), "==") + 0
    fit <- lm(own$value ~ 0 + member)
    share <- own$share[!duplicated(own$stratum)]
    c(share %*% coef(fit), share %*% vcov(fit) %*% share, fit$df.residual)
  })
  df <- floor(sum(parts[2, ])^2 / sum(parts[2, ]^2 / parts[3, ]) + 1e-9)
  f <- sum(parts[1, ])^2 / sum(parts[2, ])
  c(estimate = sum(parts[1, ]), df2 = df, F = f, p = pf(f, 1, df, lower.tail = FALSE))
}
say <- function(name, test) cat(sprintf("%s: estimate %.8f, F(1, %d) = %.8f, p = %.8g\n",
                                        name, test[1], test[2], test[3], test[4]))

for (condition in unique(scores$condition)) for (measure in grep("_recall$", names(scores), value = TRUE)) {
  data <- scores[scores$condition == condition & !is.na(scores[[measure]]), ]
  if (!nrow(data)) next
  cat("\n==", measure, "in condition", condition, "==\n")
  label <- if (is.null(sole)) paste("conditions", condition, measure, sep = "/") else measure
  anova_of(data, measure, "group", label)
  moments <- sort(unique(data$moment))
  for (i in seq_len(length(moments) - 1)) try({  # earlier minus later
    name <- paste0(moments[i], "_vs_", moments[i + 1])
    test <- contrast_of(data, measure, data.frame(condition, moment = moments[i + 0:1], weight = c(1, -1)))
    say(name, test)
    keep(named(test, label, "contrasts", name))
  })
}
if (is.null(sole)) {
  cat("\n== old_recall across conditions ==\n")
  factors <- grep("^factor_", names(scores), value = TRUE)
  anova_of(scores, "old_recall", c(if (length(factors)) factors else "condition", "group"), "between_conditions")
}

model <- if (file.exists("positions.csv")) try({
  answers <- subset(read("positions.csv"), !is.na(moment) & material == "old")
  if (!is.null(sole)) answers$condition <- sole
  answers$sequence[is.na(answers$sequence)] <- "unknown"
  answers$right <- as.numeric(as.logical(answers$correct))
  answers$wrong <- 1 - answers$right
  answers$cell <- paste(answers$condition, answers$moment)
  recalls <- aggregate(cbind(right, wrong) ~ participant + cell + sequence, answers, sum)
  recalls <- subset(recalls, ave(right, cell) > 0 & ave(wrong, cell) > 0)
  recalls$recall <- seq_len(nrow(recalls))
  terms <- c("0", "cell", if (length(unique(recalls$sequence)) > 1) "sequence", "(1 | participant)",
             if (max(recalls$right + recalls$wrong) > 1 && anyDuplicated(recalls$participant)) "(1 | recall)")
  fit <- glmer(reformulate(terms, "cbind(right, wrong)"), recalls, binomial,
               control = glmerControl(optimizer = "bobyqa", tolPwrss = 1e-12))
  cat("\n== logistic mixed model of old recall ==\n")
  print(fit)
  keep(named(sapply(VarCorr(fit), attr, "stddev", simplify = FALSE) |> sapply(unname), "mixed_model/sd"),
       "mixed_model/log_likelihood" = as.numeric(logLik(fit)))
  fit
})

if (file.exists("contrasts.csv")) {
  planned <- read("contrasts.csv")
  if (all(is.na(planned$condition))) planned$condition <- sole
  df <- length(unique(scores$participant)) - length(unique(scores$stratum))
  cat("\n== contrasts.csv: later minus earlier ==\n")
  for (name in unique(planned$contrast)) try({
    weights <- planned[planned$contrast == name, c("condition", "moment", "weight")]
    test <- contrast_of(scores, "old_recall", weights)
    cat(sprintf("%s, scores: %.6f, F(1, %d) %.6f, p %.6g\n", name, test[1], test[2], test[3], test[4]))
    keep(named(test, "hypotheses", name, "scores"))
    cells <- paste0("cell", weights$condition, " ", weights$moment)
    if (inherits(model, "merMod") && all(cells %in% names(fixef(model)))) {
      estimate <- sum(weights$weight * fixef(model)[cells])
      se <- sqrt(sum(outer(weights$weight, weights$weight) * as.matrix(vcov(model))[cells, cells]))
      test <- c(estimate = estimate, SE = se, df = df, p = 2 * pt(-abs(estimate) / se, df))
      cat(sprintf("%s, log odds: %.6f, SE %.6f, df %d, p %.6g\n", name, test[1], test[2], test[3], test[4]))
      keep(named(test, "hypotheses", name, "answers"))
    }
  })
}
write.csv(data.frame(statistic = as.character(names(results)), value = as.numeric(results)), "r-results.csv", row.names = FALSE)
