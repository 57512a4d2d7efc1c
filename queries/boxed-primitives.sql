-- Boxes such as `Integer`, with the bytes that plain primitives would save.
select class_name,
       count(*) as boxes,
       count(distinct to_string(this)) as distinct_values,
       sum(shallow_size(this)) as shallow_size,
       sum(shallow_size(this) - case
         when class_name in ('java.lang.Long', 'java.lang.Double') then 8
         when class_name in ('java.lang.Integer', 'java.lang.Float') then 4
         when class_name in ('java.lang.Short', 'java.lang.Character') then 2
         else 1
       end) as wasted_bytes
from instances('^java\.lang\.(Boolean|Byte|Character|Short|Integer|Long|Float|Double)$')
group by class_name
order by wasted_bytes desc, class_name;
