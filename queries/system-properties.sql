-- The JVM's system properties.
-- @param pattern='' A regular expression for their names.
select to_string(key) as name, to_string(value) as value
from map_entries
where map = static_field('java.lang.System', 'props') and to_string(key) ~ $pattern
order by name;
