with names as (select * from accelerator_names),

listed as (
    select names.accelerator, names.family, replace(peaks.precision, '_tflops', '') as precision, peaks.tflops
    from accelerator_peaks
    unpivot include nulls (
        tflops for precision in (fp64_tflops, fp32_tflops, tf32_tflops, fp16_tflops, bf16_tflops, fp8_tflops)
    ) as peaks
    join names on names.spelling = peaks.accelerator
)

-- A100-80GB may be any listed board whose name has both those parts.
select used.accelerator, listed.precision, min(listed.tflops) as tflops
from (select distinct accelerator, family from names) as used
join listed using (family)
where list_has_all(string_split(listed.accelerator, '-'), string_split(used.accelerator, '-'))
group by used.accelerator, listed.precision
having min(listed.tflops) = max(listed.tflops) and count(listed.tflops) = count(*)
