-- The JVM's system properties, with the defaults that they fall back to.
-- @param pattern='' A regular expression for their names.
with properties as (
  -- Android had the second name before version 7.
  select ref_value as map from static_fields
  where class_name = class_named('java.lang.System') and name in ('props', 'systemProperties')
    and require(class_address, 'contents')
)
select distinct to_string(key) as name, to_string(map_get(map, key)) as value
from (select map, unnest(items(map)) as key from properties)
where to_string(key) ~ $pattern
order by name;
