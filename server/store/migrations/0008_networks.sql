ALTER TABLE footfall.hits $on_cluster
ADD COLUMN IF NOT EXISTS network LowCardinality(String) COMMENT 'data_center, or consumer for homes, offices and phones';
ALTER TABLE footfall_private.summary_input $on_cluster
ADD COLUMN IF NOT EXISTS network LowCardinality(String) COMMENT 'data_center, or consumer for homes, offices and phones';
