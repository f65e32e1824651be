<!-- Footfall's own login, and the analysts'. It goes into users.d/. -->
<clickhouse>
    <profiles>
        <!-- Merges use this profile too. -->
        <default>
            <low_cardinality_max_dictionary_size>262144</low_cardinality_max_dictionary_size>
            <query_profiler_real_time_period_ns>0</query_profiler_real_time_period_ns>
            <query_profiler_cpu_time_period_ns>0</query_profiler_cpu_time_period_ns>
        </default>
        <footfall>
            <cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>
        </footfall>
        <analyst>
            <max_execution_time>300</max_execution_time>
            <max_memory_usage>2147483648</max_memory_usage>
            <max_memory_usage_for_user>2147483648</max_memory_usage_for_user>
            <max_temporary_data_on_disk_size_for_user>8589934592</max_temporary_data_on_disk_size_for_user>
            <max_concurrent_queries_for_user>4</max_concurrent_queries_for_user>
            <cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>
            <max_threads>1</max_threads>
            <!-- Some settings name a file or a server, so all are fixed but those below. -->
            <readonly>1</readonly>
            <constraints>
                <max_execution_time><min>0.001</min><max>300</max><changeable_in_readonly/></max_execution_time>
                <max_memory_usage><min>1</min><max>2147483648</max><changeable_in_readonly/></max_memory_usage>
                <max_threads><min>1</min><max>8</max><changeable_in_readonly/></max_threads>
                <max_result_rows><changeable_in_readonly/></max_result_rows>
                <result_overflow_mode><changeable_in_readonly/></result_overflow_mode>
                <join_use_nulls><changeable_in_readonly/></join_use_nulls>
                <session_timezone><changeable_in_readonly/></session_timezone>
                <date_time_output_format><changeable_in_readonly/></date_time_output_format>
                <output_format_json_quote_64bit_integers><changeable_in_readonly/></output_format_json_quote_64bit_integers>
                <enable_http_compression><changeable_in_readonly/></enable_http_compression>
                <send_progress_in_http_headers><changeable_in_readonly/></send_progress_in_http_headers>
                <http_headers_progress_interval_ms><changeable_in_readonly/></http_headers_progress_interval_ms>
            </constraints>
        </analyst>
    </profiles>

    <users>
        <default remove="1"/>
        <footfall>
            <password from_env="OWNER_PASSWORD"/>
            <networks><ip>::/0</ip></networks>
            <profile>footfall</profile>
            <grants>
                <query>GRANT ALL ON footfall.*</query>
                <query>GRANT ALL ON footfall_private.*</query>
                <query>GRANT SELECT ON system.*</query>
                <query>GRANT CLUSTER, TABLE ENGINE ON *.*</query>
            </grants>
        </footfall>
        <analyst>
            <password from_env="ANALYST_PASSWORD"/>
            <networks><ip>::/0</ip></networks>
            <profile>analyst</profile>
            <default_database>footfall</default_database>
            <grants>
                <query>GRANT SELECT, SHOW, dictGet ON footfall.*</query>
            </grants>
        </analyst>
    </users>
</clickhouse>
