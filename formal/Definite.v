(* The test of definiteness (SPEC.md section 3). Cholesky's method proposes a factor L in machine words, and nothing is
   proved about it. What is tested is that the matrix less L L' is diagonally dominant. *)
From Coq Require Import ZArith Lia Sint63.
From Bignums Require Import BigQ.
From Soscert Require Export Forms Numbers.
Set Implicit Arguments.
Unset Strict Implicit.
Local Close Scope Z_scope.
Local Close Scope bigQ_scope.
Local Open Scope ring_scope.

Notation word := PrimInt63.int.
Definition of_word (x : word) : number :=
  BigQ.Qz (if Uint63.ltb x min_int then BigZ.Pos (BigN.N0 x) else BigZ.Neg (BigN.N0 (Uint63.opp x))).
Definition of_Z (z : Z) : number := BigQ.Qz (BigZ.of_Z z).

Fixpoint product (total : word) (x y : seq word) : word :=
  match x, y with a :: x, b :: y => product (Uint63.add total (Uint63.mul a b)) x y | _, _ => total end.

(* The matrix is scaled to a diagonal below 2^60. Then an entry of L is below 2^30, and so is what a division leaves. *)
Definition height := of_Z (2 ^ 60).
Definition remainder := of_Z (2 ^ 30 + 1).
(* Products of rows that are no longer than this do not overflow. *)
Definition longest : Z := 2 ^ 61.

Section Proposal.
Let to_word (z : bigZ) : word :=
  let size (n : bigN) := if n is BigN.N0 x then x else Uint63.of_Z (BigN.to_Z n) in
  match z with BigZ.Pos n => size n | BigZ.Neg n => Uint63.opp (size n) end.

(* Rows are built backwards, so that each begins with its pivot. *)
Fixpoint next_row (shift : word) (row : seq word) (above : seq (seq word)) (entries : seq word) :=
  match above, entries with
  | (pivot :: other) :: above, a :: entries =>
      next_row shift (PrimInt63.divs (Uint63.sub a (product 0%uint63 row other)) pivot :: row) above entries
  | _, a :: _ => Uint63.sqrt (Uint63.sub (Uint63.sub a shift) (product 0%uint63 row row)) :: row
  | _, _ => row
  end.

Definition cholesky n (M : nat -> nat -> number) (bits : nat -> bigZ) (shift : number) : seq (seq word) :=
  let scaled i := let: (row, own) := (M i, bits i) in
    mkseq (fun j => to_word (BigZ.shiftr (floor (row j * height)) (BigZ.add own (bits j)))) i.+1 in
  map rev (foldl (fun above i => rcons above (next_row (to_word (floor shift)) [::] above (scaled i))) [::] (iota 0 n)).
End Proposal.

Definition count_of (L : Type) (s : seq L) := sum s (fun=> 1%num).

Definition dominant n (M : nat -> nat -> number) (scale : nat -> number) (L : seq (seq word)) : bool :=
  let shift := (count_of (iota 0 n) * remainder)%num in
  all (fun i =>
    let entries := M i in let own := scale i in let row := nth [::] L i in let long := map of_word row in
    [&& (0 < own)%num, (size row <= n)%nat, (inner long long <= of_Z longest)%num,
        ((of_word (product 0%uint63 row row) + shift) * (own * own) <= entries i * height)%num
      & all (fun j => let both := (own * scale j)%num in
          absolute (entries j * height - of_word (product 0%uint63 row (nth [::] L j)) * both) <= remainder * both)%num (iota 0 i)])
    (iota 0 n).

(* Only the lower triangle is read. False means "not shown". *)
Definition semidefinite n (M : nat -> nat -> number) : bool :=
  let M := memo n (fun i => memo i.+1 (M i)) in
  let bits := memo n (fun i => BigZ.succ (BigZ.div2 (BigZ.log2 (floor (M i i))))) in
  dominant n M (memo n (fun i => power_of_two (bits i))) (cholesky n M bits (count_of (iota 0 n) * remainder + 1)).

(* Tests that [entry], plus about [weight k] times the square of each [column k], is at least the [diagonal] matrix. *)
Definition exceeds (L K : Type) (labels : seq L) (entry : L -> L -> number) (diagonal : L -> number)
    (ks : seq K) (column : K -> L -> number) (weight : K -> number) : bool :=
  if labels is first :: _ then
    let n := size labels in
    let raise := (whole_root (sum ks (fun k => 1 / weight k)))%num in let raise := (1 + raise * raise)%num in
    let roots := [seq (k, whole_root (raise * weight k)) | k <- ks] in
    let columns := memo n (fun i => [seq k.2 * column k.1 (nth first labels i) | k <- roots]%num) in
    semidefinite n (fun i =>
      let l := nth first labels i in let own := columns i in
      fun j => raise * (entry l (nth first labels j) - if i == j then diagonal l else 0) + inner own (columns j))%num
  else true.

Fixpoint exact_product (x y : seq word) : Z :=
  match x, y with a :: x, b :: y => Z.add (Z.mul (to_Z a) (to_Z b)) (exact_product x y) | _, _ => Z0 end.

Section NoOverflow.
Local Open Scope Z_scope.

Lemma square_ge0 x : 0 <= exact_product x x.
Proof. by elim: x => //= a x; nia. Qed.

Lemma product_exact x y total : 2 * Z.abs (to_Z total) + exact_product x x + exact_product y y <= 2 * longest ->
  to_Z (product total x y) = to_Z total + exact_product x y.
Proof.
elim: x y total => [|a x IH] [|b y] total; cbn [product exact_product]; try lia.
move: (@square_ge0 x) (@square_ge0 y) => X Y small; have half : Uint63.wB / 2 = 2 * longest by [].
have mean : 2 * Z.abs (to_Z a * to_Z b) <= to_Z a * to_Z a + to_Z b * to_Z b.
  by move: (Z.square_nonneg (to_Z a - to_Z b)) (Z.square_nonneg (to_Z a + to_Z b)); lia.
have room : 0 < longest by [].
have times : to_Z (Uint63.mul a b) = to_Z a * to_Z b by rewrite mul_spec cmod_small //; lia.
have plus : to_Z (Uint63.add total (Uint63.mul a b)) = to_Z total + to_Z a * to_Z b.
  by rewrite add_spec times cmod_small //; lia.
by rewrite IH plus; lia.
Qed.
End NoOverflow.

Section Soundness.
Variable R : rcfType.

Lemma value_word x : value (of_word x) = integer (to_Z x) :> R.
Proof. by rewrite value_whole /to_Z; case: ifP. Qed.
Lemma value_Z z : value (of_Z z) = integer z :> R.
Proof. by rewrite value_whole BigZ.spec_of_Z. Qed.
Lemma value_count L (s : seq L) : value (count_of s) = (size s)%:R :> R.
Proof. by elim: s => [|l s IH]; rewrite ?value0 // valueD value1 IH mulrS. Qed.

Lemma inner_words x y : value (inner (map of_word x) (map of_word y)) = integer (exact_product x y) :> R.
Proof.
by elim: x y => [|a x IH] [|b y]; try exact: value0; rewrite inner_cons IH !value_word -integerM -integerD.
Qed.

Lemma value_product x y (short := fun x => (inner (map of_word x) (map of_word x) <= of_Z longest)%num) :
  short x -> short y -> value (of_word (product 0%uint63 x y)) = value (inner (map of_word x) (map of_word y)) :> R.
Proof.
rewrite /short !(value_le R) !inner_words value_Z !integer_le value_word => /Z.leb_le X /Z.leb_le Y.
by rewrite product_exact // to_Z_0; lia.
Qed.

Variable T : finType.
Let place (t : T) : nat := index t (enum T).

Lemma place_lt t : (place t < #|T|)%nat.
Proof. by rewrite cardE index_mem mem_enum. Qed.
Lemma place_eq s t : (place s == place t) = (s == t).
Proof. by apply/eqP/eqP => [E | -> //]; rewrite -[s](@nth_index _ s _ (enum T)) ?mem_enum // -/(place s) E nth_index ?mem_enum. Qed.

Lemma dominantP M scale L (N : T -> T -> R) : is_symmetric N -> (forall s t, value (M (place s) (place t)) = N s t) ->
  dominant #|T| M scale L -> forall x, 0 <= form N x.
Proof.
move=> symmetric entries /(all_lists (lists_range _)) tested x; have {}tested t := tested (Ordinal (place_lt t)).
cbn [nat_of_ord] in tested.
pose d t : R := value (scale (place t)); pose row t := map of_word (nth [::] L (place t)).
pose f (k : 'I_#|T|) t : R := value (nth 0%num (row t) k); pose e : R := value remainder.
have d0 t : 0 < d t by case/andP: (tested t); rewrite (value_lt R) value0.
have gram s t : value (of_word (product 0%uint63 (nth [::] L (place s)) (nth [::] L (place t)))) = \sum_k f k s * f k t.
  case/and5P: (tested s) => _ ? ? _ _; case/and5P: (tested t) => _ _ ? _ _.
  by rewrite value_product // (@inner_nth _ #|T|) // size_map.
have [height0 e0] : 0 < value height :> R /\ 0 <= e by rewrite /e !value_Z; split; [|apply/ltW]; apply: positive_gt0.
pose rest s t := N s t * value height / (d s * d t) - \sum_k f k s * f k t.
have rest_symmetric : is_symmetric rest.
  by move=> s t; rewrite /rest symmetric [d s * _]mulrC; under eq_bigr do rewrite mulrC.
have on t : #|T|%:R * e <= rest t t.
  case/and5P: (tested t) => _ _ _; rewrite (value_le R) !valueE gram entries value_count size_iota => E _.
  by rewrite ler_subr_addl ler_pdivl_mulr ?mulr_gt0.
have off s t : s != t -> `|rest s t| <= e.
  rewrite -place_eq neq_ltn => order; wlog {}order : s t {order} / (place t < place s)%nat.
    by move=> H; case/orP: order => [/H | /H]; first rewrite rest_symmetric.
  case/and5P: (tested s) => _ _ _ _ /allP /(_ (place t)); rewrite mem_iota => /(_ order).
  rewrite (value_le R) !valueE gram entries -/(d s) -/(d t); have both := mulr_gt0 (d0 s) (d0 t).
  rewrite -(ler_pmul2r both `|rest s t|) -[in X in _ -> X <= _](gtr0_norm both) -normrM.
  by rewrite /rest [in X in _ -> X]mulrBl (divfK (lt0r_neq0 both)).
pose y t := d t * x t; pose others s t := - ((s != t)%:R * rest s t).
have small : form others y <= #|T|%:R * e * norm2 y.
  apply: row_sums => [s t | s]; first by rewrite /others eq_sym rest_symmetric.
  rewrite mulr_natl -sumr_const; apply: ler_sum => t _; rewrite normrN.
  by have [_ | /off] := eqVneq s t; [rewrite mul0r normr0 | rewrite mul1r].
rewrite -(pmulr_rge0 _ height0) (_ : _ * _ = form (fun s t => \sum_k f k s * f k t + ((s == t)%:R * rest s s - others s t)) y).
  rewrite !formD form_gram formN form_diagonal addr_ge0 ?norm2_ge0 // subr_ge0 (le_trans small) // mulr_sumr.
  by apply: ler_sum => t _; rewrite ler_wpmul2r ?sqr_ge0.
rewrite -formZ !formE; apply: eq_bigr => s _; apply: eq_bigr => t _; rewrite /others /rest /y.
by have [-> | _] := eqVneq s t; rewrite /=; field; rewrite !lt0r_neq0.
Qed.

(* If the entries are those of [N] with row and column [t] multiplied by [d t], the test bounds [N] from below, on the
   vectors that are orthogonal to the columns. *)
Lemma exceedsP (L KL : Type) (K : finType) (label : T -> L) (name : K -> KL) labels ks entry diagonal column weight
    (N : T -> T -> R) (d : T -> R) margin :
  lists label labels -> lists name ks -> is_symmetric N -> (forall t, d t != 0) ->
  (forall s t, value (entry (label s) (label t)) = N s t * (d s * d t)) ->
  (forall t, value (diagonal (label t)) = margin * d t ^+ 2) ->
  exceeds labels entry diagonal ks column weight ->
  exists F : K -> T -> R, forall x, (forall k, dot (F k) x = 0) -> margin * norm2 x <= form N x.
Proof.
move=> listed named symmetric d0 entries diagonals tested.
pose F k t : R := value (column (name k) (label t)) / d t; exists F => x normal.
have length : size labels = #|T| by rewrite listed size_map cardE.
have at_place first t : nth first labels (place t) = label t.
  by rewrite listed (nth_map t) ?nth_index ?index_mem ?mem_enum.
move: tested; rewrite /exceeds; case E : {1}labels => [|first others].
  by move=> _; rewrite /form !(@dot0l _ _ x) ?mulr0 // => t; move: (place_lt t); rewrite -length E.
move: (whole_root (sum _ _)) => h; rewrite length; set raise := (1 + h * h)%num => tested.
have raise0 : 0 < value raise :> R by rewrite !valueE ltr_paddr ?ltr01 // -expr2 sqr_ge0.
pose g k t := value (whole_root (raise * weight (name k))) * F k t.
pose N' s t := value raise * (N s t - (s == t)%:R * margin) + \sum_k g k s * g k t.
have {tested} := @dominantP _ _ _ (fun s t => N' s t * (d s * d t)) _ _ tested (fun t => x t / d t).
rewrite (_ : form _ _ = form N' x); last by rewrite !formE; do 2![apply: eq_bigr => ? _]; field; rewrite !d0.
rewrite formD form_gram dot0l => [|k]; last by rewrite dotZl normal mulr0.
rewrite addr0 formZ pmulr_rge0 // formD formN form_diagonal -mulr_sumr subr_ge0; apply=> s t.
  by rewrite /N' symmetric eq_sym [d s * _]mulrC; under eq_bigr do rewrite mulrC.
rewrite !memoE !at_place place_eq valueD valueM [value (entry _ _ - _)]valueD valueN value_if entries diagonals value_inner big_map.
rewrite (big_lists _ named) /N' [RHS]mulrDl mulr_suml; congr (_ + _).
  by have [-> | _] := eqVneq s t; rewrite /=; ring.
by apply: eq_bigr => k _; rewrite !valueM /g /F; cbn [fst snd]; field; rewrite !d0.
Qed.
End Soundness.
