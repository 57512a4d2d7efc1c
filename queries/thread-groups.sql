-- Threads that are alike: by name without its digits, by state, and by the innermost frame outside the JDK.
-- A thread that runs only the JDK's code has the frame that made it wait.
-- @param limit=50 The number of rows.
with frames as (
  select thread, first_value(class_name || '.' || method order by
           class_name ~ '^(java|javax|jdk|sun|com\.sun)\.',
           class_name ~ '^java\.lang\.Object$|\.Unsafe$|^java\.util\.concurrent\.locks\.' or method like '%managedBlock',
           depth
         ) as frame
  from stack_frames
  group by thread
)
select count(*) as threads, regexp_replace(t.name, '[0-9]+', '#', 'g') as name, t.state, stable_name(f.frame) as frame,
       retained_set_size(t.address) as retained_size, min(t.address) as example
from threads t left join frames f on f.thread = t.address
group by 2, 3, 4
order by threads desc, retained_size desc, name, state, frame
limit $limit;
