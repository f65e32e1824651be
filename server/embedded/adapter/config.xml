<!-- The engine, tuned for a small machine that it shares with the collector and the loader. -->
<clickhouse>
    <users_config>users.xml</users_config>
    <access_control_improvements>
        <allow_impersonate_user>1</allow_impersonate_user>
        <select_from_system_db_requires_grant>1</select_from_system_db_requires_grant>
    </access_control_improvements>
    <max_server_memory_usage_to_ram_ratio>0.6</max_server_memory_usage_to_ram_ratio>
</clickhouse>
