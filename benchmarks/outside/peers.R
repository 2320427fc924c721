# One peer's q-values by gene, for each of its settings.
# Usage: Rscript peers.R METHOD COUNTS SHEET OUT FILTER...
# COUNTS has the columns feature_id and gene_id, then one for each sample.
arguments <- commandArgs(TRUE)
table <- read.delim(arguments[2], colClasses = c(feature_id = "character"))
sheet <- read.delim(arguments[3])
samples <- data.frame(sample_id = sheet$sample, condition = factor(sheet$group))
design <- model.matrix(~condition, samples)

counts <- table[samples$sample_id]
filters <- list(
  strict = rowSums(counts >= 10) >= nrow(samples) / 2,  # What the methods' authors advise.
  medium = rowSums(counts >= 3) >= nrow(samples) / 2,
  light = rowSums(counts) >= 10
)

drimseq <- function(rows) {
  suppressMessages(library(DRIMSeq))
  set.seed(1)
  fit <- dmFit(dmPrecision(dmDSdata(rows, samples), design), design)
  genes <- results(dmTest(fit, coef = 2))
  data.frame(setting = "LRT", gene_id = genes$gene_id, q_value = genes$adj_pvalue)
}

dexseq <- function(rows) {
  suppressMessages(library(DEXSeq))
  data <- DEXSeqDataSet(round(as.matrix(rows[samples$sample_id])), samples,
                        ~ sample + exon + condition:exon, rows$feature_id, rows$gene_id)
  data <- testForDEU(estimateDispersions(estimateSizeFactors(data)))
  q <- perGeneQValue(DEXSeqResults(data, independentFiltering = FALSE))
  data.frame(setting = "LRT", gene_id = names(q), q_value = q)
}

diffsplice <- function(rows) {
  suppressMessages(library(edgeR))
  y <- calcNormFactors(DGEList(rows[samples$sample_id]))
  fit <- glmQLFit(estimateDisp(y, design), design, robust = TRUE)
  edger <- diffSpliceDGE(fit, geneid = rows$gene_id, verbose = FALSE)
  limma <- diffSplice(voomLmFit(y, design), geneid = rows$gene_id, robust = TRUE, verbose = FALSE)
  adjusted <- function(setting, fit, p)
    data.frame(setting, gene_id = fit$gene.genes$GeneID, q_value = p.adjust(p, "BH"))
  rbind(adjusted("edgeR F", edger, edger$gene.p.value),
        adjusted("edgeR Simes", edger, edger$gene.Simes.p.value),
        adjusted("limma F", limma, limma$gene.F.p.value[, 2]),
        adjusted("limma Simes", limma, limma$gene.simes.p.value[, 2]))
}

method <- list(DRIMSeq = drimseq, DEXSeq = dexseq, diffSplice = diffsplice)[[arguments[1]]]
found <- lapply(arguments[-(1:4)], function(filter) {
  rows <- table[filters[[filter]], c("gene_id", "feature_id", samples$sample_id)]
  genes <- method(rows[rows$gene_id %in% rows$gene_id[duplicated(rows$gene_id)], ])
  transform(genes, setting = paste0(setting, ", ", filter, " filter"))
})
write.table(do.call(rbind, found), arguments[4], sep = "\t", quote = FALSE, row.names = FALSE)
