# Repeats the tests of report.html from scores.csv. In this folder, run: Rscript analysis.R
# It needs the afex package: install.packages("afex")
suppressPackageStartupMessages(library(afex))
options(contrasts = c("contr.sum", "contr.poly"), digits = 8)

labels <- c(participant = "character", group = "character")
# Not fileEncoding, which drops the rest of the file at a letter that R's locale lacks.
lines <- sub("^\ufeff", "", readLines("scores.csv", encoding = "UTF-8"))
scores <- read.csv(text = lines, colClasses = labels, na.strings = "")
if (any(as.logical(scores$synthetic))) cat("SYNTHETIC DATA: not from people\n")
if (is.null(scores$condition)) scores$condition <- "all"
scores$condition <- as.character(scores$condition)
scores$moment <- factor(scores$moment)

mixed_anova <- function(data, measure, between) try({
  varied <- Filter(function(name) length(unique(data[[name]])) > 1, between)
  for (name in varied) data[[name]] <- factor(data[[name]])
  fit <- aov_ez("participant", measure, data, between = if (length(varied)) varied,
                within = "moment", type = 3)
  print(summary(fit))  # with Mauchly's test and the Greenhouse-Geisser correction
})

# Earlier minus later. With a sum-coded group, the intercept is the mean of the group means.
neighbouring_contrasts <- function(data, measure) {
  at <- split(data, data$moment)
  group <- factor(at[[1]]$group)
  for (i in seq_len(length(at) - 1)) {
    change <- at[[i]][[measure]] - at[[i + 1]][[measure]]
    fit <- if (nlevels(group) > 1) lm(change ~ group) else lm(change ~ 1)
    test <- coef(summary(fit))[1, ]
    cat(sprintf("%s_vs_%s: estimate %.8f, F(1, %d) = %.8f, p = %.8g\n", names(at)[i],
                names(at)[i + 1], test[1], fit$df.residual, test[3]^2, test[4]))
  }
}

for (condition in unique(scores$condition)) {
  data <- scores[scores$condition == condition, ]
  data <- data[order(data$participant), ]
  for (measure in intersect(c("old_recall", "new_recall"), names(data))) {
    if (all(is.na(data[[measure]]))) next
    cat("\n==", measure, "in condition", condition, "==\n")
    mixed_anova(data, measure, "group")
    neighbouring_contrasts(data, measure)
  }
}
if (length(unique(scores$condition)) > 1) {
  cat("\n== old_recall across conditions ==\n")
  mixed_anova(scores, "old_recall", c("condition", "group"))
}
