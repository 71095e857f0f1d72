(* Euclidean vectors, as functions on a finite type, over any real closed field. *)
From mathcomp Require Export all_ssreflect ssralg ssrnum ssrint ring.
From mathcomp Require Import matrix mxalgebra.
Export Order.TTheory GRing.Theory Num.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Local Open Scope ring_scope.

Definition dot (R : rcfType) (I : finType) (x y : I -> R) := \sum_i x i * y i.
Notation norm2 x := (dot x x).
Definition norm (R : rcfType) (I : finType) (x : I -> R) := Num.sqrt (norm2 x).
(* The sum of the vectors [f k], each times [a k]. *)
Definition combine (R : rcfType) (K : finType) (I : Type) (a : K -> R) (f : K -> I -> R) i := \sum_k a k * f k i.
Definition form (R : rcfType) (I : finType) (M : I -> I -> R) (x : I -> R) := dot x (fun i => dot (M i) x).
Definition outer (R : rcfType) (I J : Type) (x : I -> R) (y : J -> R) (p : I * J) := x p.1 * y p.2.
Definition independent (R : rcfType) (K : finType) (I : Type) (f : K -> I -> R) :=
  forall a, (forall i, combine a f i = 0) -> forall k, a k = 0.

Section Sums.
Variable R : rcfType.
Implicit Types I J : finType.

Lemma sum_pair I J (F : I * J -> R) : \sum_p F p = \sum_i \sum_j F (i, j).
Proof. by rewrite pair_bigA; apply: eq_bigr => -[]. Qed.

Lemma sum_delta I (F : I -> R) i : \sum_j (i == j)%:R * F j = F i.
Proof.
by rewrite (bigD1 i) //= eqxx mul1r big1 ?addr0 // => j /negPf; rewrite eq_sym => ->; rewrite mul0r.
Qed.

Lemma sum_product I J (F : I -> R) (G : J -> R) : (\sum_i F i) * (\sum_j G j) = \sum_i \sum_j F i * G j.
Proof. by rewrite mulr_suml; apply: eq_bigr => i _; rewrite mulr_sumr. Qed.

Lemma sum_vanishes I (F : I -> R) : (forall i, 0 <= F i) -> \sum_i F i <= 0 -> forall i, F i = 0.
Proof.
move=> F0 S i; apply: (@psumr_eq0P _ _ predT F) => //.
by apply/eqP; rewrite eq_le S sumr_ge0.
Qed.

Lemma le_of_squares (a b : R) : 0 <= b -> a ^+ 2 <= b ^+ 2 -> a <= b.
Proof. by move=> b0 /ler_wsqrtr; rewrite !sqrtr_sqr (ger0_norm b0); apply: le_trans (ler_norm _). Qed.

Lemma le_by (d a b : R) : 0 <= d -> b - a = d -> a <= b.
Proof. by move=> d0 E; rewrite -subr_ge0 E. Qed.
End Sums.

Section Dot.
Variables (R : rcfType) (I : finType).
Implicit Types (x y z : I -> R) (a : R).

Lemma dotC x y : dot x y = dot y x.
Proof. by apply: eq_bigr => i _; rewrite mulrC. Qed.
Lemma eq_dot x y x' y' : x =1 x' -> y =1 y' -> dot x y = dot x' y'.
Proof. by move=> E F; apply: eq_bigr => i _; rewrite E F. Qed.
Lemma eq_dotl x' x y : x =1 x' -> dot x y = dot x' y.
Proof. by move=> E; apply: eq_dot. Qed.
Lemma eq_dotr y' x y : y =1 y' -> dot x y = dot x y'.
Proof. exact: eq_dot. Qed.
Lemma dot0l x y : (forall i, x i = 0) -> dot x y = 0.
Proof. by move=> E; apply: big1 => i _; rewrite E mul0r. Qed.
Lemma dot0r x y : (forall i, y i = 0) -> dot x y = 0.
Proof. by rewrite dotC; apply: dot0l. Qed.
Lemma dotDl x y z : dot (fun i => x i + y i) z = dot x z + dot y z.
Proof. by rewrite -big_split; apply: eq_bigr => i _; rewrite mulrDl. Qed.
Lemma dotNl x z : dot (fun i => - x i) z = - dot x z.
Proof. by rewrite -sumrN; apply: eq_bigr => i _; rewrite mulNr. Qed.
Lemma dotZl a x z : dot (fun i => a * x i) z = a * dot x z.
Proof. by rewrite mulr_sumr; apply: eq_bigr => i _; rewrite mulrA. Qed.
Lemma dotDr x y z : dot z (fun i => x i + y i) = dot z x + dot z y.
Proof. by rewrite !(dotC z) dotDl. Qed.
Lemma dotNr x z : dot z (fun i => - x i) = - dot z x.
Proof. by rewrite !(dotC z) dotNl. Qed.
Lemma dotZr a x z : dot z (fun i => a * x i) = a * dot z x.
Proof. by rewrite !(dotC z) dotZl. Qed.
Definition dotE := (dotDl, dotDr, dotNl, dotNr, dotZl, dotZr).

Lemma dot_suml (K : finType) (f : K -> I -> R) z : dot (fun i => \sum_k f k i) z = \sum_k dot (f k) z.
Proof. by rewrite exchange_big; apply: eq_bigr => i _; rewrite mulr_suml. Qed.
Lemma dot_combinel (K : finType) (a : K -> R) f z : dot (combine a f) z = \sum_k a k * dot (f k) z.
Proof. by rewrite dot_suml; apply: eq_bigr => k _; rewrite dotZl. Qed.
Lemma dot_combiner (K : finType) (a : K -> R) f z : dot z (combine a f) = \sum_k a k * dot z (f k).
Proof. by rewrite dotC dot_combinel; apply: eq_bigr => k _; rewrite dotC. Qed.

Lemma norm2_ge0 x : 0 <= norm2 x.
Proof. by apply: sumr_ge0 => i _; apply: sqr_ge0. Qed.
Lemma norm2_vanishes x : norm2 x <= 0 -> forall i, x i = 0.
Proof. by move=> /(sum_vanishes (fun i => sqr_ge0 (x i))) E i; apply/eqP; rewrite -sqrf_eq0 E. Qed.
Lemma norm_ge0 x : 0 <= norm x.
Proof. exact: sqrtr_ge0. Qed.
Lemma sqr_norm x : norm x ^+ 2 = norm2 x.
Proof. exact/sqr_sqrtr/norm2_ge0. Qed.
Lemma norm_le x a : 0 <= a -> norm2 x <= a ^+ 2 -> norm x <= a.
Proof. by rewrite -sqr_norm; apply: le_of_squares. Qed.
Lemma normN x : norm (fun i => - x i) = norm x.
Proof. by rewrite /norm !dotE opprK. Qed.
Lemma norm_vanishes x : norm x = 0 -> forall i, x i = 0.
Proof. by move=> E; apply: norm2_vanishes; rewrite -sqr_norm E expr0n. Qed.

Lemma cauchy_schwarz x y : dot x y ^+ 2 <= norm2 x * norm2 y.
Proof.
have [/norm2_vanishes x0 | positive] := lerP (norm2 x) 0; first by rewrite !(dot0l _ x0) expr0n mul0r.
rewrite -(ler_pmul2l positive); apply: le_by (norm2_ge0 (fun i => norm2 x * y i - dot x y * x i)) _.
by rewrite !dotE (dotC y x); ring.
Qed.
Lemma dot_le x y : dot x y <= norm x * norm y.
Proof. by apply: le_of_squares; rewrite ?mulr_ge0 ?norm_ge0 // exprMn !sqr_norm cauchy_schwarz. Qed.
Lemma triangle x y : norm (fun i => x i + y i) <= norm x + norm y.
Proof.
apply: norm_le; first by rewrite addr_ge0 ?norm_ge0.
have := dot_le x y; rewrite -subr_ge0 => D; apply: le_by (addr_ge0 D D) _.
by rewrite !dotE (dotC y x) -!sqr_norm; ring.
Qed.

Lemma unit_nonzero x a : norm2 x = 1 -> (forall i, a * x i = 0) -> a = 0.
Proof. by move=> unit /(dot0l x); rewrite dotZl unit mulr1. Qed.

(* Every vector is a combination of some others, plus a rest that is orthogonal to them. *)
Lemma project (K : finType) (f : K -> I -> R) x :
  exists a : K -> R, forall k, dot (f k) (fun i => x i - combine a f i) = 0.
Proof.
suff /(_ (enum K) x) [a [_ A]] : forall (s : seq K) x, exists a : K -> R,
    (forall k, k \notin s -> a k = 0) /\ forall k, k \in s -> dot (f k) (fun i => x i - combine a f i) = 0.
  by exists a => k; rewrite A ?mem_enum.
elim=> [y | l s IH {}x]; first by exists (fun=> 0).
have [[a [a0 A]] [b [b0 B]]] := (IH x, IH (f l)).
pose x' i := x i - combine a f i; pose e i := f l i - combine b f i; pose t := dot e x' / norm2 e.
exists (fun k => a k + t * ((l == k)%:R - b k)); split=> k.
  by rewrite inE negb_or eq_sym => /andP[/negPf -> out]; rewrite a0 ?b0 //=; ring.
rewrite (@eq_dotr (fun i => x' i - t * e i)) => [|i]; last first.
  rewrite /x' /e -(sum_delta (f^~ i) l) /combine -sumrB mulr_sumr -addrA -opprD -big_split /=.
  by congr (_ - _); apply: eq_bigr => j _; ring.
have old j : j \in s -> dot (f j) (fun i => x' i - t * e i) = 0.
  by move=> inside; rewrite dotDr dotNr dotZr A ?B //; ring.
case/predU1P=> [-> | /old //].
rewrite (@eq_dotl (fun i => e i + combine b f i)) => [|i]; last by rewrite subrK.
rewrite dotDl dot_combinel big1 ?addr0 => [|j _]; last first.
  by have [/old -> | /b0 ->] := boolP (j \in s); rewrite ?mulr0 ?mul0r.
rewrite dotDr dotNr dotZr; have [/norm2_vanishes e0 | /lt0r_neq0 ne] := lerP (norm2 e) 0.
  by rewrite !(dot0l _ e0); ring.
by rewrite divfK ?subrr.
Qed.
End Dot.

Section Matrices.
Variables (R : rcfType) (I J : finType).
Implicit Types M : I -> J -> R.

Lemma dot_outer (x x' : I -> R) (y y' : J -> R) : dot (outer x y) (outer x' y') = dot x x' * dot y y'.
Proof. by rewrite /dot sum_pair sum_product; do 2![apply: eq_bigr => ? _]; rewrite /outer /=; ring. Qed.

Lemma dot_adjoint M (x : I -> R) (y : J -> R) : dot x (fun i => dot (M i) y) = dot (combine x M) y.
Proof. by rewrite dot_combinel. Qed.

(* The square of the Frobenius norm. *)
Definition frobenius2 M := \sum_i norm2 (M i).

Lemma frobenius2_ge0 M : 0 <= frobenius2 M.
Proof. by apply: sumr_ge0 => i _; apply: norm2_ge0. Qed.
Lemma image_le M y : norm2 (fun i => dot (M i) y) <= frobenius2 M * norm2 y.
Proof. by rewrite mulr_suml; apply: ler_sum => i _; apply: cauchy_schwarz. Qed.
Lemma combine_le M x : norm2 (combine x M) <= frobenius2 M * norm2 x.
Proof.
by rewrite /frobenius2 exchange_big mulr_suml; apply: ler_sum => j _; rewrite [X in _ <= X]mulrC; apply: cauchy_schwarz.
Qed.

(* A matrix stretches no more than its transpose does. *)
Lemma transposed_le M t : 0 <= t -> (forall x, norm (combine x M) <= t * norm x) ->
  forall y, norm (fun i => dot (M i) y) <= t * norm y.
Proof.
move=> t0 bound y; set x := fun i => _; have := norm_ge0 x; rewrite le0r => /predU1P[-> | positive].
  by rewrite mulr_ge0 ?norm_ge0.
rewrite -(ler_pmul2l positive) -expr2 sqr_norm dot_adjoint mulrCA mulrA.
by apply: le_trans (dot_le _ _) _; rewrite ler_wpmul2r ?norm_ge0.
Qed.
End Matrices.

Section Solutions.
Variable R : rcfType.
Implicit Types I J K : finType.

(* The equations [combine t M = d] have a short solution if no test vector says otherwise. *)
Lemma short_solution I J (M : I -> J -> R) (d : J -> R) (bound : R) : 0 <= bound ->
  (forall h, dot d h <= bound * norm (fun i => dot (M i) h)) -> exists2 t, combine t M =1 d & norm t <= bound.
Proof.
move=> bound0 test; have [s S] := project M d; have [h H] := project (fun j i => M i j) s.
have solves : combine s M =1 d.
  move: S; set e := fun j => _ => S j; apply/esym/subr0_eq; apply: (@norm2_vanishes _ _ e).
  rewrite {1}/e dotDl dotNl dot_combinel big1 => [|i _]; last by rewrite S mulr0.
  by rewrite subr0; apply: le_trans (test e) _; rewrite /norm (dot0l _ S) sqrtr0 mulr0.
pose t i := dot (M i) h; have same : combine t M =1 d.
  move=> j; rewrite -solves; move: (H j); rewrite dotDr dotNr => /subr0_eq E.
  by rewrite [RHS]dotC E dotC; apply: eq_dotl => i; apply: dotC.
exists t => //; have := norm_ge0 t; rewrite le0r => /predU1P[-> // | positive].
by rewrite -(ler_pmul2r positive) -expr2 sqr_norm dot_adjoint (eq_dotl _ same); apply: test.
Qed.

Lemma square_onto K (M : K -> K -> R) : independent M -> forall y, exists a, combine a M =1 y.
Proof.
move=> free y; pose A : 'M_#|K| := \matrix_(i, j) M (enum_val i) (enum_val j).
have product (a : 'rV_#|K|) k : combine (fun l => a ord0 (enum_rank l)) M k = (a *m A) ord0 (enum_rank k).
  rewrite mxE (reindex _ (onW_bij _ (enum_rank_bij K))); apply: eq_bigr => l _.
  by rewrite mxE !enum_rankK.
have invertible : A \in unitmx.
  rewrite -row_free_unit; apply: inj_row_free => a a0; apply/rowP => i; rewrite mxE -(enum_valK i).
  by apply: (free (fun l => a ord0 (enum_rank l))) => k; rewrite product a0 mxE.
exists (fun l => (\row_i y (enum_val i) *m invmx A) ord0 (enum_rank l)) => k.
by rewrite product mulmxKV // mxE enum_rankK.
Qed.

(* Counting dimensions: if the span of the independent [Q] meets the orthogonal complement of as many vectors [F] only
   in 0, then the two together fill the space. *)
Lemma complement I K (Q F : K -> I -> R) : independent Q ->
  (forall a, (forall k, dot (F k) (combine a Q) = 0) -> norm2 (combine a Q) <= 0) ->
  forall x, exists a, forall k, dot (F k) (fun i => x i - combine a Q i) = 0.
Proof.
move=> free apart x; have [|a A] := @square_onto K (fun l k => dot (F k) (Q l)) _ (fun k => dot (F k) x).
  by move=> a A; apply/free/norm2_vanishes/apart => k; rewrite dot_combiner; apply: A.
by exists a => k; rewrite dotDr dotNr dot_combiner -A subrr.
Qed.
End Solutions.
