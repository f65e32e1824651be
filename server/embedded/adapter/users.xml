<clickhouse>
    <profiles>
        <!-- Merges use this profile too. -->
        <default>
            <low_cardinality_max_dictionary_size>262144</low_cardinality_max_dictionary_size>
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
