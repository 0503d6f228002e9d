with from_readers as (
    -- Copies of a log raise the same finding again.
    select run_id, kind, severity, message, advice, source_id, line as source_line
    from run_findings
    qualify row_number() over (partition by run_id, kind, message order by preference, line) = 1
),

findings as (
    select * from from_readers
    union all by name
    select * from int_curve_findings
    union all by name
    select * from int_timer_findings
)

select run_id, kind, severity, message, advice, source_id, source_line from findings
