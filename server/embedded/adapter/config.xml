<!-- The engine, tuned for a small machine that it shares with Redis, the collector and the loader. -->
<clickhouse>
    <users_config>users.xml</users_config>
    <access_control_improvements>
        <allow_impersonate_user>1</allow_impersonate_user>
    </access_control_improvements>

    <!-- The limit is compared with the engine's own use, not the container's, and does not move. -->
    <max_server_memory_usage>$limit</max_server_memory_usage>
    <max_server_memory_usage_to_ram_ratio>1</max_server_memory_usage_to_ram_ratio>
    <memory_worker_use_cgroup>0</memory_worker_use_cgroup>
    <memory_worker_dynamic_hard_limit>0</memory_worker_dynamic_hard_limit>
    <memory_worker_rss_speculative_reserve_ratio>0</memory_worker_rss_speculative_reserve_ratio>
    <memory_worker_period_ms>1000</memory_worker_period_ms>
    <cgroups_memory_usage_observer_wait_time>0</cgroups_memory_usage_observer_wait_time>
    <merges_mutations_memory_usage_soft_limit>$merges</merges_mutations_memory_usage_soft_limit>
    <max_thread_pool_free_size>8</max_thread_pool_free_size>

    <merge_tree>
        <!-- A merge is undone from its sources if one of its writes failed. -->
        <old_parts_lifetime>30</old_parts_lifetime>
        <!-- Then they go when a thread wakes. By default that can take five minutes, also on a full disk. -->
        <cleanup_delay_period>5</cleanup_delay_period>
        <max_cleanup_delay_period>5</max_cleanup_delay_period>
        <cleanup_delay_period_random_add>1</cleanup_delay_period_random_add>
        <!-- A merge holds a block of each source, and a buffer for each column that it writes. -->
        <max_parts_to_merge_at_once>$parts_a_merge</max_parts_to_merge_at_once>
        <merge_max_block_size_bytes>$block_bytes</merge_max_block_size_bytes>
        <index_granularity_bytes>$block_bytes</index_granularity_bytes>
        <vertical_merge_algorithm_min_bytes_to_activate>$block_bytes</vertical_merge_algorithm_min_bytes_to_activate>
        <vertical_merge_algorithm_min_rows_to_activate>1</vertical_merge_algorithm_min_rows_to_activate>
        <min_columns_to_activate_adaptive_write_buffer>1</min_columns_to_activate_adaptive_write_buffer>
    </merge_tree>

    <mark_cache_size>$cache</mark_cache_size>
    <index_mark_cache_size>$small_cache</index_mark_cache_size>
    <primary_index_cache_size>$cache</primary_index_cache_size>
    <query_condition_cache_size>$small_cache</query_condition_cache_size>
    <statistics_cache_size>$small_cache</statistics_cache_size>
    <columns_cache_size>0</columns_cache_size>
</clickhouse>
