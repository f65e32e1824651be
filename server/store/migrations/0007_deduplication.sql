-- Replicated tables forgot their deduplication tokens after an hour. Other tables stay as they are.
ALTER TABLE footfall.hits $on_cluster MODIFY SETTING $deduplication;
ALTER TABLE footfall.summaries $on_cluster MODIFY SETTING $deduplication;
ALTER TABLE footfall.refusals $on_cluster MODIFY SETTING $deduplication;
ALTER TABLE footfall_private.receipts $on_cluster MODIFY SETTING $deduplication;
ALTER TABLE footfall_private.records $on_cluster MODIFY SETTING $deduplication;
ALTER TABLE footfall_private.starting_values $on_cluster MODIFY SETTING $deduplication;
ALTER TABLE footfall_private.migrations $on_cluster MODIFY SETTING $deduplication;
ALTER TABLE footfall_private.open_visits $on_cluster MODIFY SETTING $deduplication;
