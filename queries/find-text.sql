-- The live strings, builders and arrays that have a text in them.
-- Letter case counts. A `byte[]` may have the text in UTF-8, Latin-1 or UTF-16.
-- @param text='Exception' The text to look for.
-- @param limit=100 The number of rows.
with matches as (
  select address, class_name, kind
  from objects
  where class_name in ('java.lang.String', 'java.lang.StringBuilder', 'java.lang.StringBuffer', 'char[]', 'byte[]')
    and require(address, 'contents') and find_text(address, $text) is not null and reachable(address)
),
listed as (
  -- The array of a string or builder that has the text is not listed again.
  select address, class_name
  from (
    select *, count(*) over (partition by coalesce(field(address, 'value', 'ref'), address)) as sharing from matches
  )
  where kind = 'instance' or sharing = 1
  order by address
  limit $limit
)
select address, class_name, find_text(address, $text) as position,
       excerpt(address, $text) as excerpt, owner(address) as owner
from listed
order by address;
