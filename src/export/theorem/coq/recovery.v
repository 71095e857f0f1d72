
Section Statement.
(* Any real closed field, such as the real numbers. *)
Variable R : rcfType.

(* A fraction as an element of R, an entry of a list, and the length of the vector x 0, ..., x (n - 1). *)
Definition real (q : Q) : R := (int_of_Z (Qnum q))%:~R / (int_of_Z (Zpos (Qden q)))%:~R.
Definition coordinate (s : seq Q) (i : nat) : R := real (nth 0%Q s i).
Definition length (n : nat) (x : nat -> R) : R := Num.sqrt (\sum_(i < n) x i ^+ 2).

(* The recovered tensor, and the total of the norms of its terms. *)
Definition recovered (a b c : nat) : R :=
  \sum_(f <- factors) let: (scale, x, y, z) := f in real scale * coordinate x a * coordinate y b * coordinate z c.
Definition least : R :=
  \sum_(f <- factors) let: (scale, x, y, z) := f in
    real scale * length n1 (coordinate x) * length n2 (coordinate y) * length n3 (coordinate z).

(* The terms t < k, each a weight and three unit vectors, add up to a tensor that has the observed entries. *)
Definition completion (k : nat) (weight : nat -> R) (u v w : nat -> nat -> R) : Prop :=
  (forall t, (t < k)%nat -> [/\ 0 <= weight t, length n1 (u t) = 1, length n2 (v t) = 1 & length n3 (w t) = 1]) /\
  (forall (a b c : N) observed, List.In (a, b, c, observed) entries ->
    \sum_(t < k) weight t * u t a * v t b * w t c = real observed).
End Statement.
