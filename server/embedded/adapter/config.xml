<!-- The engine, tuned for a small machine that it shares with Redis, the collector and the loader. -->
<clickhouse>
    <users_config>users.xml</users_config>
    <access_control_improvements>
        <allow_impersonate_user>1</allow_impersonate_user>
    </access_control_improvements>

    <max_server_memory_usage_to_ram_ratio>0.6</max_server_memory_usage_to_ram_ratio>
    <merges_mutations_memory_usage_to_ram_ratio>0.2</merges_mutations_memory_usage_to_ram_ratio>
    <memory_worker_period_ms>1000</memory_worker_period_ms>
    <max_thread_pool_free_size>8</max_thread_pool_free_size>

    <!-- A merge is undone from its sources if one of its writes failed. -->
    <merge_tree>
        <old_parts_lifetime>30</old_parts_lifetime>
    </merge_tree>

    <mark_cache_size>67108864</mark_cache_size>
    <index_mark_cache_size>16777216</index_mark_cache_size>
    <primary_index_cache_size>67108864</primary_index_cache_size>
    <query_condition_cache_size>16777216</query_condition_cache_size>
    <statistics_cache_size>16777216</statistics_cache_size>
</clickhouse>
