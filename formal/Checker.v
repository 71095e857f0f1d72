(* The checker for rules E0 to E5, and what an answer of true means. Files that soscert exports use only this module. *)
From Coq Require Import BinNums QArith_base.
From Bignums Require Import BigQ.
From Soscert Require Export Shapes.
Set Implicit Arguments.
Unset Strict Implicit.
Local Close Scope Q_scope.
Local Close Scope bigQ_scope.
Local Open Scope ring_scope.

(* A [Recovery] of SPEC.md without its terms. Each vector of the dual solution is to be divided by [denominator], and one
   that is indexed by pairs is a list of rows. *)
Record certificate := Certificate {
  role_x : nat;
  role_y : nat;
  denominator : Q;
  dual_tensor : seq word;
  dual_theta : Q;
  dual_squares : seq (seq (seq word));
  dual_repairs : seq (seq (seq word) * seq word * seq word);
  margins : Q * Q * Q }.

Definition factor := (Q * seq Q * seq Q * seq Q)%type.
Definition no_number := Qmake Z0 xH.

Section Checker.
Variables (length1 length2 length3 : nat) (entries : seq (N * N * N * Q)) (factors : seq factor).

Definition vector_of (s : seq Q) : vector := memo (size s) (fun i => of_Q (nth no_number s i)).
Definition term_of (f : factor) := Term (of_Q f.1.1.1) (vector_of f.1.1.2) (vector_of f.1.2) (vector_of f.2).
Definition position (e : N * N * N * Q) := (nat_of_bin e.1.1.1, nat_of_bin e.1.1.2, nat_of_bin e.1.2).
Definition instance_of (C : certificate) :=
  Instance length1 length2 length3 (zip (map position entries) (map of_word (dual_tensor C))) (map term_of factors).

Definition evidence_of (C : certificate) :=
  let words s := nth 0%num (map of_word s) in let rows s := nth (fun=> 0%num) (map words s) in
  Evidence (of_Q (denominator C)) (of_Q (dual_theta C)) (map rows (dual_squares C))
    [seq (rows t.1.1, words t.1.2, words t.2) | t <- dual_repairs C]
    (of_Q (margins C).1.1) (of_Q (margins C).1.2) (of_Q (margins C).2).

Definition well_formed (t : term) :=
  [&& 0 <= weight t, 0 < square_norm length1 (along1 t), 0 < square_norm length2 (along2 t)
    & 0 < square_norm length3 (along3 t)]%num.
Definition rule_E1 :=
  let terms := map term_of factors in
  all (fun e => let p := position e in
    equal (sum terms (fun t => weight t * along1 t p.1.1 * along2 t p.1.2 * along3 t p.2)%num) (of_Q e.2)) entries.

Definition check (C : certificate) : bool :=
  if [&& size (dual_tensor C) == size entries, all (well_formed \o term_of) factors & rule_E1] then
    let P := iter (role_x C) rotate (instance_of C) in
    squeezed 3 (passes (evidence_of C)) (if role_y C == (role_x C + 1) %% 3 then P else exchange P)%nat
  else false.

Variable R : rcfType.

(* The tensor that the factors give, and the total of their norms. *)
Definition coordinate (s : seq Q) (i : nat) : R := real (nth no_number s i).
Definition recovered (a b c : nat) : R :=
  \sum_(f <- factors) let: (scale, x, y, z) := f in real scale * coordinate x a * coordinate y b * coordinate z c.
Definition least : R :=
  \sum_(f <- factors) let: (scale, x, y, z) := f in
    real scale * length length1 (coordinate x) * length length2 (coordinate y) * length length3 (coordinate z).

(* Terms t < k, each a weight and three unit vectors, whose sum has the observed entries. *)
Definition completion k (weight : nat -> R) (u v w : nat -> nat -> R) :=
  (forall t, (t < k)%nat -> [/\ 0 <= weight t, length length1 (u t) = 1, length length2 (v t) = 1 & length length3 (w t) = 1]) /\
  (forall (a b c : N) observed, List.In (a, b, c, observed) entries ->
    \sum_(t < k) weight t * u t a * v t b * w t c = real observed).

Lemma value_vector s i : value (vector_of s i) = coordinate s i.
Proof. by rewrite /vector_of memoE value_of_Q. Qed.
Lemma length_vector n s : length n (value \o vector_of s) = length n (coordinate s).
Proof. by congr Num.sqrt; apply: eq_bigr => i _; rewrite /= value_vector. Qed.
Lemma length_scaled n (x : nat -> R) a : 0 <= a -> length n (fun i => a * x i) = a * length n x.
Proof.
move=> a0; rewrite /length; under eq_bigr do rewrite exprMn.
by rewrite -mulr_sumr sqrtrM ?sqr_ge0 // sqrtr_sqr ger0_norm.
Qed.
Lemma entry_recovered C a b c : entry_of R (instance_of C) a b c = recovered a b c.
Proof. by rewrite /entry_of big_map; apply: eq_bigr => -[[[scale x] y] z] _; rewrite value_of_Q !value_vector. Qed.
Lemma total_least C : total_of R (instance_of C) = least.
Proof. by rewrite /total_of big_map; apply: eq_bigr => -[[[scale x] y] z] _; rewrite value_of_Q !length_vector. Qed.

Lemma recovered_matches (a b c : N) observed : rule_E1 -> List.In (a, b, c, observed) entries -> recovered a b c = real observed.
Proof.
rewrite /rule_E1; elim: entries => [_ [] | e s IH /andP[/(value_equal R) same /IH others] [E | /others //]].
rewrite -value_of_Q -[observed]/((a, b, c, observed).2) -E -same value_sum big_map E.
by apply: eq_bigr => -[[[scale x] y] z] _; rewrite !valueM value_of_Q !value_vector.
Qed.

Variable C : certificate.
Hypothesis checked : check C = true.

Theorem check_attained : exists k weight u v w, [/\ completion k weight u v w, \sum_(t < k) weight t = least
  & forall a b c, \sum_(t < k) weight t * u t a * v t b * w t c = recovered a b c].
Proof.
have /and_then [/and3P[_ /(all_nthP (no_number, [::], [::], [::])) formed E1] _] := checked.
pose f := nth (no_number, [::], [::], [::]) factors : nat -> factor; pose unit n s i := (length n (coordinate s))^-1 * coordinate s i.
have positive n s : (0 < square_norm n (vector_of s))%num -> 0 < length n (coordinate s).
  by rewrite (value_lt R) value0 inner_range -length_vector sqrtr_gt0.
have is_unit n s : 0 < length n (coordinate s) -> length n (unit n s) = 1.
  by move=> long; rewrite length_scaled ?mulVf ?lt0r_neq0 // invr_ge0 ltW.
pose weight t := real (f t).1.1.1 * length length1 (coordinate (f t).1.1.2) * length length2 (coordinate (f t).1.2)
  * length length3 (coordinate (f t).2).
pose u t := unit length1 (f t).1.1.2; pose v t := unit length2 (f t).1.2; pose w t := unit length3 (f t).2.
have same a b c : \sum_(t < size factors) weight t * u t a * v t b * w t c = recovered a b c.
  rewrite /recovered (big_nth (no_number, [::], [::], [::])) big_mkord; apply: eq_bigr => t _.
  case/and4P: (formed t (ltn_ord t)) => _ /positive + /positive + /positive; rewrite /weight /u /v /w /unit /f.
  by case: (nth _ _ _) => -[[scale x] y] z /= ? ? ?; field; rewrite !lt0r_neq0.
exists (size factors), weight, u, v, w; split=> //; last first.
  rewrite /least (big_nth (no_number, [::], [::], [::])) big_mkord; apply: eq_bigr => t _.
  by rewrite /weight /f; case: (nth _ _ _) => -[[]].
split=> [t /formed /and4P[] | a b c observed]; last by rewrite same; apply: recovered_matches.
rewrite (value_le R) value0 value_of_Q => scale0 /positive/is_unit ? /positive/is_unit ? /positive/is_unit ?.
by split=> //; do 3![apply: mulr_ge0; last exact: sqrtr_ge0].
Qed.

Theorem check_sound k weight u v w : completion k weight u v w ->
  least <= \sum_(t < k) weight t /\
  (\sum_(t < k) weight t <= least -> forall a b c, (a < length1)%nat -> (b < length2)%nat -> (c < length3)%nat ->
    \sum_(t < k) weight t * u t a * v t b * w t c = recovered a b c).
Proof.
have /and_then [/and3P[/eqP sizes _ E1] /(squeezed_claim (@passes_claim R _)) arranged] := checked.
have claimed : claim R (instance_of C).
  have : claim R (iter (role_x C) rotate (instance_of C)) by case: ifP arranged => _; last exact: exchange_claim.
  by elim: (role_x C) => // n IH /rotate_claim.
move=> [units matches]; have [a b c | ] := claimed k (fun t a => weight t * u t a) (fun t => v t) (fun t => w t).
  rewrite unzip1_zip ?size_map ?sizes // entry_recovered => inside.
  have [[[[a' b'] c'] observed] listed [-> -> ->]] : exists2 e, List.In e entries & (a, b, c) = position e.
    by elim: entries inside => // e s IH /predU1P[|/IH [e' ? ?]]; [exists e; first left | exists e'; first right].
  by rewrite (matches _ _ _ _ listed) (recovered_matches E1 listed).
rewrite total_least (eq_bigr (fun t : 'I_k => weight t)) => [low only | t _].
  by split=> // /only same a b c *; rewrite same ?entry_recovered.
by have [/length_scaled -> -> -> ->] := units t (ltn_ord t); rewrite !mulr1.
Qed.
End Checker.
