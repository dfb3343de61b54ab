from support.commands import lowerdiff, lowerdiff_json, refusal, script


def test_doctor_names_the_clang_in_use(clang):
    status, report = lowerdiff_json("doctor")
    assert (status, report["clang"]) == (0, clang.path)


def test_doctor_names_the_ninja_target_that_a_build_lacks(tmp_path, clang):
    hides = '[ "$1" = -print-prog-name=ld.lld ] && exec echo /nowhere/ld.lld'
    build = script(tmp_path / "clang", f'{hides}\nexec "{clang.path}" "$@"')
    done = lowerdiff("doctor", LOWERDIFF_CLANG=str(build))
    assert done.returncode == 2
    assert "ninja lld" in done.stdout


def test_a_clang_on_the_path_is_taken_if_it_has_clangir(tmp_path, clang):
    script(
        tmp_path / "clang", f'case "$*" in *-emit-cir*) exit 1 ;; esac; exec "{clang.path}" "$@"'
    )
    fit = script(tmp_path / "clang-99", f'exec "{clang.path}" "$@"')
    _, report = lowerdiff_json("doctor", PATH=str(tmp_path), LOWERDIFF_CLANG="")
    assert report["clang"] == str(fit)


def test_asking_for_a_gpu_that_is_not_there_names_the_cause(tmp_path):
    done = lowerdiff("run", "--device", "hip", "--gpu", 99, "--cases", 1, cwd=tmp_path)
    assert "GPU" in refusal(done)


def test_doctor_says_what_a_clang_without_clangir_serves(tmp_path, clang):
    body = f'case "$*" in *-fclangir*) exit 1 ;; esac; exec "{clang.path}" "$@"'
    _, report = lowerdiff_json("doctor", "--clang", script(tmp_path / "clang", body))
    checks = {check["name"]: check for check in report["checks"]}
    assert (checks["ClangIR"]["ok"], checks["AMDGPU"]["ok"]) == (False, True)
    assert "--path gisel" in checks["ClangIR"]["detail"]
