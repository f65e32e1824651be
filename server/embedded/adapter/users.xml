<clickhouse>
    <profiles>
        <!-- Merges use this profile too. -->
        <default>
            <low_cardinality_max_dictionary_size>$dictionary</low_cardinality_max_dictionary_size>
            <!-- Compiling queries would keep LLVM in memory. -->
            <compile_expressions>0</compile_expressions>
            <compile_aggregate_expressions>0</compile_aggregate_expressions>
            <compile_sort_description>0</compile_sort_description>
            <compile_regular_expressions>0</compile_regular_expressions>
        </default>
    </profiles>
    <users>
        <!-- The engine has no port: the adapter checks passwords, and then acts as this user. -->
        <default>
            <password></password>
            <profile>default</profile>
            <access_management>1</access_management>
        </default>
    </users>
</clickhouse>
