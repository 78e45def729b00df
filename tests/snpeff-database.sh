#!/usr/bin/env bash
# Build a SnpEff database named "sample" from some GRCh37 chromosomes of the sample data.
# Usage: snpeff-database.sh SAMPLE_DATA FOLDER CHROMOSOME...
set -euo pipefail
reference=$1/reference folder=$2
wanted="^($(IFS='|'; echo "${*:3}"))\$"

mkdir -p "$folder/data/sample"
printf 'data.dir = ./data/\nsample.genome : sample\n' > "$folder/snpEff.config"
grep '^codon.Standard' /etc/snpeff/snpEff.config >> "$folder/snpEff.config"
bgzip -dc "$reference/GRCh37.chr20_21_Y_MT.fa.gz" |
  awk -v wanted="$wanted" '/^>/ {keep = substr($1, 2) ~ wanted} keep' > "$folder/data/sample/sequences.fa"
gzip -dc "$reference/ensembl75.GRCh37.gtf.gz" | grep -E "${wanted%\$}"$'\t' > "$folder/data/sample/genes.gtf"
snpEff build -c "$folder/snpEff.config" -gtf22 -noLog -noCheckCds -noCheckProtein sample >/dev/null 2>&1
