"""What a user does to the repository."""

import subprocess

TAINT = "    taints: [{key: pci, effect: NoSchedule}]\n"


def git(folder, *arguments, check=True):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=check, capture_output=True, text=True)


def commit(folder, check=True):
    git(folder, "add", "--all")
    return git(folder, "commit", "--message", "Change", check=check)


def taint_the_pool(folder):
    with open(folder / "pools/payments.yaml", "a") as file:
        file.write(TAINT)
