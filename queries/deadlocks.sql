-- The threads that wait for each other's locks in a cycle.
-- A heap dump does not record monitors, so for `synchronized` the lock and its holder are inferred from local variables.
with frames as (
  select thread, first_value(
           class_name || '.' || method || coalesce('(' || file || coalesce(':' || line, '') || ')', '')
           order by class_name ~ '^(java|javax|jdk|sun|com\.sun)\.', depth
         ) as frame
  from stack_frames
  group by thread
)
select w.deadlock, t.name as thread, t.state, w.lock, class_name(w.lock) as lock_class, h.name as held_by,
       w.certainty, f.frame, w.thread as address
from lock_waits w
left join threads t on t.address = w.thread
left join threads h on h.address = w.holder
left join frames f on f.thread = w.thread
where w.deadlock is not null
order by w.deadlock, t.name, w.thread;
